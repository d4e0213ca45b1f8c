"""`collector test`: sample pages kept beside a spider, with the results that it should give for them."""
