"""The commands that help to write a spider: new, try and test."""
