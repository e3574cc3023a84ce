"""Why a server fails in a host: rules for hosts' files, and trial starts as a host would make them."""
