"""Text formats: edge lists, matrices, Matrix Market, DIMACS and Pajek."""
