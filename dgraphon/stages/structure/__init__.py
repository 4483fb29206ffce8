"""What a graph holds beyond degree: its groups, the shape of its hidden space, and a map."""
