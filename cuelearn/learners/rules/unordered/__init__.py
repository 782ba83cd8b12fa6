"""Search for an unordered rule set: collect candidates, select some, revise those."""
