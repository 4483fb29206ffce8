"""What an analysis found: its arrays, declared once, and the plain record that holds them."""
