"""Cue phrases: is a word such as "now" a discourse or a sentential use? (Litman 1996)"""
