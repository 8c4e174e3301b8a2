"""What stays on this machine and outside git: in a workspace's `.cm/`, in the home, or in the state folder."""
