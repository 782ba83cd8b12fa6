"""Learners of rules."""

from cuelearn._migrations import former_modules

__path__ += former_modules(__name__)
