"""What a server’s author should know about its tools. Nothing here calls one."""
