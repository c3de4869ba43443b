"""What a model is made of, beside its ensemble."""
