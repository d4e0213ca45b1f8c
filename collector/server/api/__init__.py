"""The routes under /api, and /metrics. openapi.yaml describes them."""
