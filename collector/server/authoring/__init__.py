"""The routes that the web app needs to edit, try and mend a spider, and to show what changed."""
