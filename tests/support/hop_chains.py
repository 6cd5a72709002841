"""A chain for each of Apache Hop's cases, by the golden file that it must give.

Each starts below a Read file step for every input, named like the file. `input` or `left` is the last of them.
"""

_FIGURES = """
 | | by | stateCode, state
 | | [count] | COUNT([id])
 | | [nrRows] | ROWS()
 | | [countDistinct] | COUNTDISTINCT([housenr])
 | | [min] | MIN([firstname])
 | | [max] | MAX([firstname])
 | | [average] | TRUNC(AVERAGE([id]))
 | | [median] | MEDIAN([id])
 | | [percentile90] | IFERROR(PERCENTILE.EXC([id], 0.9), MAX([id]))
 | | [percentile90NearestRank] | SMALL([id], ROUNDUP(0.9 * COUNT([id]), 0))
 | | [stdDev] | ROUND(STDEV.P([id]), 3)
 | | [stdDevSample] | IFERROR(ROUND(STDEV.S([id]), 3), "")
 | | [firstNonNull] | FIRST([zip], TRUE)
 | | [lastNonNull] | LAST([zip], TRUE)
 | | [firstValue] | FIRST([city])
 | | [lastValue] | LAST([city])"""

_IN_LIST = """
Checked | Validate | each | rule
 | | [STR1_DICTIONARY] | COUNTIF(allowed[allowed_value], [string1]) > 0
 | | [STR2_DICTIONARY] | COUNTIF(allowed[allowed_value], [string2]) > 0
"""

_TEXT_RULES = r"""
Checked | Validate | each | rule
 | | [STR1_NULL] | NOT(ISBLANK([string1]))
 | | [STR1_LEAD_SPACES] | LEFT([string1]) <> " "
 | | [STR1_TRAIL_SPACES] | RIGHT([string1]) <> " "
 | | [STR1_TOO_LONG] | LEN([string1]) <= 15
 | | [STR1_COM] | NOT(EXACT(LEFT([string1], 3), "COM"))
 | | [STR1_END] | NOT(EXACT(RIGHT([string1], 3), "END"))
 | | [STR1_MIN_LENGTH] | OR(ISBLANK([string1]), LEN([string1]) >= 6)
 | | [STR1_REGEX_NON_ALPHA] | NOT(REGEXTEST([string1], "[^A-Za-z0-9\s:]"))
 | | [STR1_ONLY_ALPHA] | NOT(REGEXTEST([string1], "[^A-Za-z0-9\s]"))
 | | [STR1_MIN_VALUE] | NOT(REGEXTEST([string1], "^a{0,2}[\x00-`]|^aa?$"))
 | | [STR1_MAX_VALUE] | NOT(REGEXTEST([string1], "^zzz.|^z{0,2}[^\x00-z]"))
"""

_VALID = " | | on error | skip"
_ERRORS = """ | Rename | [error count] | errorCount | Checked.error
 | | [error column] | errorFields
 | | [error code] | errorCodes
 | Finish"""

CHAINS = {
    "calculate-dates/golden": """
 | Calculate | [dateAPlusBDays] | TEXT([datA] + [intA], "yyyy/mm/dd hh:mm:ss.000")
 | | [removeTimeFromDateA] | TEXT(INT([datA]), "yyyy/mm/dd hh:mm:ss.000")
 | | [yearOfDateA] | YEAR([datA])
 | | [quartOfDateA] | ROUNDUP(MONTH([datA]) / 3, 0)
 | | [monthOfDateA] | MONTH([datA])
 | | [dayOfMonthOfDateA] | DAY([datA])
 | | [dayOfYearOfDateA] | DAYS([datA], DATE(YEAR([datA]), 1, 0))
 | | [dayOfWeekOfDateA] | WEEKDAY([datA])
 | | [weekOfYearOfDateA] | WEEKNUM([datA])
 | | [iso8601WeekOfYearOfDateA] | ISOWEEKNUM([datA])
 | | [iso8601YearOfDateA] | YEAR([datA] - WEEKDAY([datA], 2) + 4)
 | | [dateAMinusBInDays] | DAYS([datA], [datB])""",
    "calculate-numbers/golden": """
 | Calculate | [constStr] | "static"
 | | [constInt] | 1
 | | [copyOfNumA] | [numA]
 | | [strAPlusB] | [strA] & " - " & [strB]
 | | [intAPlusB] | [intA] + [intB]
 | | [numAPlusB] | [numA] + [numB]
 | | [intCMinusB] | [intC] - [intB]
 | | [numCMinusB] | [numC] - [numB]
 | | [intATimesB] | [intA] * [intB]
 | | [numATimesB] | [numA] * [numB]
 | | [intCDivA] | [intC] / [intA]
 | | [numADivB] | [numA] / [numB]
 | | [intA*A] | [intA] ^ 2
 | | [numA*A] | [numA] ^ 2
 | | [intSqrt(a)] | SQRT([intA])
 | | [numSqrt(a)] | SQRT([numA])
 | | [intPctAofB] | 100 * [intA] / [intB]
 | | [numPctAofB] | 100 * [numA] / [numB]""",
    "coalesce/golden": """
 | Calculate | [result] | COALESCE([A], [B], [C])
 | | [result2] | COALESCE([A], [B])""",
    "diff-tables/golden": """
 | Compare | with | old | new
 | | on | id
 | Map values | | Change
 | | into | flagfield
 | | [same] | identical
 | | [added] | new
 | | [removed] | deleted""",
    "distinct-keep-first/golden": """
 | Sort | | Field_A, Field_B, Field_C
 | Distinct | | Field_A, Field_B""",
    "fill-missing/golden": """
 | Fill blanks | [a] | a?
 | | [c] | c?
 | | [d] | d?
 | | [f] | f?""",
    "filter-and/golden": """
 | Filter | | AND([stateCode] = "FL", [housenr] > 100)
 | Calculate | [birthdate] | TEXT([birthdate], "yyyy/mm/dd")""",
    "formula-excel-style/golden": """
 | Calculate | [percentage] | [three]%
 | | [eight] | [one] + ([ten] - [three])
 | | [mixed_computation] | ([two_and_a_half] * [three] / [ten]) ^ [three] ^ [two_and_a_half]
 | | [big_num_computation] | [big_number] * 3""",
    "fuzzy-closest/golden": """
 | Fuzzy match | with | lookup
 | | on | name
 | | max edits | 2
 | | take | name as match, code
 | | score | measure value""",
    "group-aggregates/golden": " | Group" + _FIGURES,
    "hierarchy-closure/golden": """
 | Hierarchy | | employeeId
 | | parent | supervisorId
 | | give | ancestors
 | Select | | Ancestor, employeeId, Distance
 | Rename | [Ancestor] | supervisorId
 | | [Distance] | distance""",
    **{
        f"join-four-kinds/golden_{kind}": f"""
 | Join | with | right
 | | on | id1 = id2
 | | kind | {kind}"""
        for kind in ("inner", "left", "right", "full")
    },
    **{
        f"join-range/golden_{name}": f"""
 | Join | with | right
 | | on | {on}
 | | kind | inner"""
        for name, on in (("equal", "id1 = id2"), ("range", "id1 >= rangeStart, id1 <= rangeEnd"))
    },
    "lead-lag/golden": """
 | Window | by | X
 | | [yLead1] | NEXT([Y])
 | | [yLead2] | NEXT([Y], 2)
 | | [yLead3] | NEXT([Y], 2)
 | | [yLead4] | NEXT([Y], 4)
 | | [yLag1] | PREVIOUS([Y])
 | | [yLag2] | PREVIOUS([Y], 2)
 | | [yLag3] | PREVIOUS([Y], 3)
 | | [yLag4] | PREVIOUS([Y], 4)""",
    "lookup/golden": """
 | Lookup | with | countries
 | | on | countryCode = code
 | | take | name as countryName""",
    "map-values/golden": """
 | Map values | | Country_Code
 | | into | Country_Name
 | | [BE] | Belgium
 | | [CA] | Canada
 | | [FR] | France
 | | [UK] | United Kingdom
 | | [US] | United States
 | | [DE] | German
 | | otherwise | ""
 | | if blank | [${NOT_DEFINED}]""",
    "pivot/golden": """
 | Pivot | | colorCode
 | | values | colorValue
 | | headings | white as colorWhite, black as colorBlack, red as colorRed, green as colorGreen, blue as colorBlue""",
    "regex/golden_match": ' | Calculate | [matches] | IF(REGEXTEST([string], "hop", 1), "Y", "N")',
    "regex/golden_groups": """
 | Extract text | | string
 | | pattern | (?<prefix>.*)apache software foundation(?<suffix>.*)
 | | ignore case | yes
 | | matched | matches
 | Map values | | matches
 | | [TRUE] | Y
 | | [FALSE] | N""",
    **{
        f"sort-case/golden_{direction}_{case}": f"""
 | Sort | | name {direction}
 | | ignore case | {ignore}"""
        for direction in ("asc", "desc")
        for case, ignore in (("case", "no"), ("nocase", "yes"))
    },
    "split-columns/golden": """
 | | [value] | text
 | Split column | | value
 | | into | sales1, sales2, sales3, sales4""",
    "split-rows/golden": """
 | Split to rows | | movies
 | | into | movie
 | | position | movieNr""",
    "switch-route/golden": """
Route | Switch | [A] | [value] = "A"
 | | [B] | [value] = "B"
 | | [C] | [value] = "C"
 | | [D] | [value] = "D"
A | Set fields | [extra] | AAA | Route.A
B | Set fields | [extra] | BBB | Route.B
C | Set fields | [extra] | CCC | Route.C
D | Set fields | [extra] | DDD | Route.D
Rest | Set fields | [extra] | Rest | Route.other
 | Finish | | | A, B, C, D, Rest""",
    "unpivot/golden": """
 | Unpivot | | fieldA as A, fieldB as B, fieldC as C, fieldD as D
 | | name | type
 | | value | field""",
    "validate-against-list/golden_valid": _IN_LIST + _VALID,
    "validate-against-list/golden_errors": _IN_LIST + _ERRORS,
    "validate-text-all-rules/golden_valid": _TEXT_RULES + _VALID,
    "validate-text-all-rules/golden_errors": _TEXT_RULES + _ERRORS,
    "window-aggregates/golden": " | Window"
    + _FIGURES
    + """
 | | [linenr] | ROW()
 | | [cumSum] | RUNNINGTOTAL([id])
 | | [cumAvg] | ROUND([cumSum] / [linenr], 3)
 | Calculate | [birthdate] | TEXT([birthdate], "yyyy/mm/dd")""",
}
