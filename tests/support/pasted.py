"""A CI log and a bug report, as people paste them."""

ERROR = "OperationalError: could not resize shared memory segment"
NOTE_ABOUT_ERROR = "`could not resize shared memory segment` means that /dev/shm is too small. Set shm_size to 1g."
# Each is about something that the log or the report only mentions in passing.
NOTES_ABOUT_BOILERPLATE = (
    "The runner checks out the repository and restores the pip cache before it installs the requirements.",
    "Collecting and downloading wheels is slow, so the requirements are installed from the cache.",
    "Before you open an issue, search the existing issues and try to reproduce it on the latest release.",
    "My machine runs Windows 11 with Firefox 128.",
)


def ci_log(error, lines=60):
    """The error stands in the middle, with this many other lines on each side."""
    before = ["Checking out the repository", "Restoring the pip cache", "Installing the requirements"]
    before += [f"Collecting wheel package{number} from the cache" for number in range(lines)]
    after = [f"Uploading artifact part{number}.zip" for number in range(lines)]
    messages = [*before, error, *after, "##[error]Process completed with exit code 1."]
    return "\n".join(f"2026-03-17T15:48:{row % 60:02}.{row % 1000:03}Z {text}" for row, text in enumerate(messages))


def report(description="It began with the last update."):
    return f"""### Checklist

- [x] I have searched the existing issues
- [x] I can reproduce this on the latest release

<!-- Please describe the problem in your own words. -->
**What happened?**
{description}

### Environment

- My machine: Windows 11
- Browser: Firefox 128
"""
