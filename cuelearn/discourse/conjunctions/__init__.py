"""Which conjunctions in speech are clause boundaries? (Jørgensen 2007)"""
