"""What a model answers: prices, explanations, curves, comparables and descriptions of itself."""
