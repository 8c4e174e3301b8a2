"""Starts a program in a new network namespace, in which only the scripted model answers.

Usage: unshare --net python start.py MODEL_SOCKET PORT PROGRAM...

The model runs in the test's process, outside the namespace. So the port is opened in here, and handed to the model.
"""

import fcntl
import os
import socket
import struct
import sys

# From <linux/sockios.h> and <linux/if.h>.
_SET_INTERFACE_FLAGS = 0x8914
_INTERFACE_IS_UP = 1


def main(model_socket, port, *command):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This must run in a network namespace that has only the loopback interface.")
    with socket.socket() as listener, socket.socket(socket.AF_UNIX) as model:
        fcntl.ioctl(listener, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _INTERFACE_IS_UP))
        listener.bind(("127.0.0.1", int(port)))
        listener.listen()
        model.connect(model_socket)
        socket.send_fds(model, [b"."], [listener.fileno()])
    os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
