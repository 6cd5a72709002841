-- Excel for Mac starts programs only through a script in its own scripts folder.
-- Any macro can call this one, so it starts nothing but a Chainsheet click.
on startClick(request)
	set interpreter to "{interpreter}"
	try
		do shell script "test -x " & interpreter
	on error
		return "missing"
	end try
	do shell script interpreter & " -P -m chainsheet click " & quoted form of request & " >/dev/null 2>&1 &"
	return "started"
end startClick
