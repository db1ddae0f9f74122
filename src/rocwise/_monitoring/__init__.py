"""After launch: drift, alerts and a new threshold."""
