"""Bring your own forest: from a joblib file and a sample of rows to a model."""
