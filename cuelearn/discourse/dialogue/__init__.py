"""Levin et al.'s (2003) analyzer: parse arguments, cut units, classify domain actions."""

from cuelearn._migrations import former_modules

__path__ += former_modules(__name__)
