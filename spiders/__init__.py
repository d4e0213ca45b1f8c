"""Example spiders, written for the demo site."""
