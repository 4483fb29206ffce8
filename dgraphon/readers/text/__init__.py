"""Text formats: edge lists, matrices, Matrix Market and DIMACS."""
