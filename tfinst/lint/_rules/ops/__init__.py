"""The five codes about graph ops."""
