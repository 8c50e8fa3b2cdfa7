"""From op definitions to rendered files. It runs with all generated code deleted."""
