"""Help with writing spiders: new, try, test and diff."""
