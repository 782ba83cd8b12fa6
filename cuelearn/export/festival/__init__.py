"""Models as CART trees for the Festival speech synthesiser."""
