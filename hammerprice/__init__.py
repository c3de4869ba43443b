"""The library that training and the service both stand on."""
