"""Credentials that a command takes as an argument are masked in its step."""

import pytest

from cm_core.formats.transcripts.reader import Did
from cm_core.model.results.work import WorkStep
from cm_core.ops.conversations.step_checks import masked_again, steps_of
from cm_core.ops.notes.drafts import Draft
from cm_core.text.privacy import secrets

# The secret stands at the section sign.
CARRIERS = """\
npm config set //registry.npmjs.org/:_authToken §
npm set //npm.example.com/:_auth "§"
yarn config set npmAuthToken §
poetry config pypi-token.pypi §
poetry config http-basic.shop ann §
git config --global github.token §
aws configure set aws_secret_access_key §
aws secretsmanager create-secret --name db --secret-string §
aws ssm put-parameter --name db --value § --type SecureString
gh secret set STRIPE --body §
gh secret set STRIPE -b '§' --repo a/b
az keyvault secret set --name db --value §
az login -u ann -p §
kubectl create secret generic db --from-literal=a=§ --from-literal b=§ --from-literal=c='§'
fly secrets set A=§ B=§
vault login §
vault login -no-print §
vault kv put secret/db a=§
cargo login §
dotnet user-secrets set Db:Login §
pulumi config set --secret db §
ngrok config add-authtoken §
mysql -u root -p§ shop
mysqladmin -u root password §
mongosh -u ann -p § shop
sqlcmd -U sa -P §
redis-cli -a § ping
redis-cli AUTH §
rabbitmqctl add_user ann §
curl -u ann:§ example.org
curl -H 'Cookie: session=§' example.org
http -a ann:§ example.org
cd api && docker login -u ann -p § && docker push shop
twine upload -u ann -p § dist/a.whl
sshpass -p § ssh db
ssh db 'sudo ldapsearch -x -w §'
ssh-keygen -t ed25519 -N §
htpasswd -bc users ann §
htpasswd -nb ann §
openssl pkcs12 -in a.p12 -passin pass:§
unzip -P § a.zip
7z x -p§ a.7z
smbclient //nas/a -U ann%§
""".splitlines()
OPTIONS = ["tool --password §", "tool --db-password '§'", "tool --token §", "tool --api-key=§", "keytool -storepass §"]
HARMLESS = """\
mkdir -p x && cp -p a b
docker run -p 80:80 --name mongo -u root -p 27017:27017 mongo
docker login --password-stdin -u ann
docker build --secret id=npm,src=.npmrc .
psql -p 5432 --no-password shop
ssh -p 2222 db
pytest -p no:xdist -k password tests
gh auth login --with-token < token.txt
gh secret set STRIPE --body "$STRIPE"
gh secret list
npm config set registry https://example.org
npm config get //registry.npmjs.org/:_authToken
git config user.name Ann
kubectl create configmap app --from-literal=mode=debug
kubectl config view && kubectl get secret db
vault login -method=userpass username=ann
llm --max-tokens 100000 --tokenizer bert
gzip -P x; grep -w word a.py
ssh-keygen -N '' -f key
""".splitlines()
DRAFT = Draft("2026-01-01")


def step_of(command, output="", exit_status=0):
    step = WorkStep(id="call", at="", kind="command", command=command, exit_status=exit_status)
    return steps_of(Did(conversation="talk", step=step, output=output), DRAFT)[-1]


@pytest.mark.parametrize("secret", ["sword" + "fish", "Zq7" + "x81kdj2"])
def test_a_step_keeps_no_credential(secret):
    for carrier in CARRIERS + OPTIONS:
        command = carrier.replace("§", secret)
        step = step_of(command, f"Error: the login with {secret} was refused", 1)
        assert step.command == carrier.replace("§", "[REDACTED:password]")
        assert secret not in (step.error or "")
        assert masked_again(WorkStep(id="call", at="", kind="command", command=command), DRAFT).command == step.command


def test_other_arguments_stay():
    assert [step_of(command).command for command in HARMLESS] == HARMLESS


def test_in_prose_only_what_is_no_plain_word_is_masked():
    secret = "Zq7" + "x81kdj2"
    assert [line for line in CARRIERS if secret in secrets.mask(f"Run `{line}`.".replace("§", secret))[0]] == []
    assert secrets.find("If vault login fails, the config has the token twice. Use --password only in tests.") == []
