"""The models. Those in `local` run on this machine. Those in `remote` are reached only through the `gateway`."""
