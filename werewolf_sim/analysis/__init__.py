"""From stored games to tables and statistics. Reads nothing but the store."""
