"""c4.5rules: rules from the paths of a C4.5 tree."""
