"""From `hammerprice import` to the service and the dashboard."""
