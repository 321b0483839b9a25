"""Pictures of terminal screens."""
