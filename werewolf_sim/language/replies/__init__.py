"""Reading a model's reply. It becomes the move that its author meant, or is asked again."""
