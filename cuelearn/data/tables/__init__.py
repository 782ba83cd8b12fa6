"""Tables in memory: dicts, records, arrays and dataframes."""
