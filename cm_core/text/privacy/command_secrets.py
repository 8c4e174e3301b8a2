"""Finds the places in a command line at which a program takes a credential, with no label such as `password=`.

`secrets` judges the values. Patterns are strings, so that only those a text needs get compiled.
"""

import re
from collections.abc import Iterator

from cm_core.text.privacy.secret_matching import VALUE, compiled

# A command's arguments end at a separator outside quotes, or at a backtick in prose.
_ARGUMENTS = r"""(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|\\\n|[^\n;|&`]){0,2000}+"""
# Another option, a redirection and a pair of ports are no values.
_VALUE = rf"(?![-<>|&;]|\d>|\d+:\d){VALUE}"
_OPTIONS = r"(?:-\S+ +){0,8}"
_OPERAND = r"[^\s-]\S* +"
_EACH_ASSIGNMENT = r"""(?:\A| )["']?\w[\w.-]{0,80}=(?!@)"""
# As in `aws_secret_access_key`, `pypi-token.pypi` and `//registry.npmjs.org/:_authToken`.
_SECRET_SETTING = (
    r"(?<!\S)(?!-)\S{0,200}?(?i:pass(?:word|wd|phrase)|requirepass|secret|token(?:\.[\w-]+)?|(?:api|access|secret)[_.-]?key"
    r"|_auth|masterauth)[\"']? +"
)


def _option(names: str) -> str:
    return rf"(?<!\S)(?:{names})[ =] *"


def _operand(number: int) -> str:
    """Stands before the operand with this number, counted from 1."""
    return rf"\A *(?:{_OPTIONS}{_OPERAND}){{{number - 1}}}{_OPTIONS}"


# The words with which a command begins, and what stands before each secret in its arguments.
_PLACES = (
    (("secret set ",), _option("--body|-b|--value")),
    (("secretsmanager ",), _option("--secret-string|--secret-binary")),
    (("ssm put-parameter ",), _option("--value")),
    (("create secret ",), _option("--from-literal") + r"""["']?[\w.-]{1,80}="""),
    (("fly secrets set ", "flyctl secrets set ", "supabase secrets set "), _EACH_ASSIGNMENT),
    (("vault kv put ", "vault kv patch "), _EACH_ASSIGNMENT),
    (("config ", "configure set ", "npm set ", "setx ", "setenv ", "set -x ", "set -gx ", "env:set "), _SECRET_SETTING),
    (("vault login ", "vault operator unseal ", "cargo login ", "wandb login "), _operand(1) + r"(?!\w+=)"),
    (("add-authtoken ", "ngrok authtoken "), _operand(1)),
    (("user-secrets set ", "rabbitmqctl add_user ", "rabbitmqctl change_password "), _operand(2)),
    (("pulumi config set ",), r"\A(?=.*--secret\b)" + _operand(2)),
    (("poetry config http-basic.",), _operand(3)),
    (("mc alias set ",), _operand(4)),
    (("htpasswd ",), r"(?=-\w*b)(?=-\w*n)" + _operand(2)),
    (("htpasswd ",), r"(?=-\w*b)(?!-\w*n)" + _operand(3)),
    (("az login ", "oc login ", "cf login ", "skopeo login ", "oras login ", "twine upload "), _option("-p")),
    (("mongosh ", "mongodump ", "mongorestore ", "mongoexport ", "mongoimport "), _option("-p")),
    (("mongo ",), _option("-u|--username") + r"\S+ +-p +"),
    (("sqlcmd ", "bcp ", "zip ", "unzip ", "mosquitto_pub ", "mosquitto_sub ", "ipmitool "), _option("-P")),
    (("7z ", "7za ", "rar ", "unrar "), r"(?<!\S)-p"),
    (("ldapsearch ", "ldapadd ", "ldapmodify ", "ldapdelete ", "ldapwhoami "), _option("-w")),
    (("add-generic-password ", "add-internet-password "), _option("-w")),
    (("ssh-keygen ",), _option("-N|-P")),
    (("openssl ",), r"(?<!\S)(?:-k +|[\"']?pass:)"),
    (("mysqladmin ",), r"(?<!\S)password +"),
    (("redis-cli ", "valkey-cli "), _option("-a|(?i:auth)")),
    (("smbclient ",), _option("-U|--user") + r"[^\s%]{1,100}%"),
    (("http ", "https ", "xh "), _option("-a|--auth") + r"[\"']?[^\s:]{0,100}:"),
    (("curl ",), _option("-b|--cookie") + r"(?=\S{1,80}=)"),
    (("curl ", "wget "), r"(?i:cookie): *[\w.-]{1,80}="),
)
# After such an option, prose has any word: "use --password only in tests". A command has the secret.
_TELLING_OPTION = (
    r"(?<!\S)--?(?!(?:no|ask|with|use|show|print|skip|prompt|reset|generate|max|page|next|starting)-)(?:\w+-){0,4}"
    r"(?i:password|passwd|passphrase|(?:store|key|require)pass|pwd|(?:auth|access|api)?-?token|client-?secret"
    r"|(?:api|access|secret|account|auth)-?key)[ =] *"
)


def places_in(text: str, folded: str, *, is_command: bool) -> Iterator[tuple[int, re.Match[str]]]:
    """Yields matches whose last named group may be a secret, each with the offset from which its positions count.

    `folded` is the text in lower case.
    """
    if is_command:
        for match in compiled(_TELLING_OPTION + _VALUE).finditer(text):
            yield 0, match
    for beginnings, before_value in _PLACES:
        for beginning in beginnings:
            for start, end in _arguments_after(beginning, text, folded):
                for match in compiled(before_value + _VALUE).finditer(text[start:end]):
                    yield start, match


def _arguments_after(beginning: str, text: str, folded: str) -> Iterator[tuple[int, int]]:
    position = folded.find(beginning)
    while position >= 0:
        end = position + len(beginning)
        if position == 0 or not text[position - 1].isalnum():
            arguments = compiled(_ARGUMENTS).match(text, end)
            assert arguments is not None
            yield arguments.span()
            end = arguments.end()
        position = folded.find(beginning, end)
