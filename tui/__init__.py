"""The command line and the app. Nothing here decides: it shows what `review` found."""
