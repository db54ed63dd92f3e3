"""From files to tables and layers."""
