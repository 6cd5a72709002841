"""The add-in file: a ribbon, its icons, and the few lines of VBA that hand each click to Python."""
