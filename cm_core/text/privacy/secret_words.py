"""The English and German words that tell talk about a secret from the secret. All are in lower case."""


def _words(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


# What a user interface calls a password. Scripts other than the Latin one need no list.
TRANSLATIONS = _words(
    "password passwords passphrase passcode passwort passwörter kennwort kennwörter contraseña contrasena contrasenya",
    "contrasinal clave senha palavra passe wachtwoord wagwoord lösenord losenord adgangskode kodeord passord salasana",
    "lykilorð hasło haslo heslo geslo lozinka zaporka jelszó jelszo parola parolă parole parool parol slaptažodis",
    "şifre sifre pasahitza cyfrinair pasfhocal fjalëkalimi sandi laluan nenosiri khẩu pasvorto",
)
# What stands in the place of a secret even in a URL, a command or quotes.
STAND_INS = TRANSLATIONS | _words(
    "required optional string boolean integer secretstr true false none null undefined default empty unset enabled",
    "disabled missing invalid incorrect wrong correct expired unknown hidden masked redacted removed encrypted hashed",
    "generated random rotated changed unchanged changeme placeholder example dummy todo tbd fixme value option flag",
    "argument parameter prompt something erforderlich falsch abgelaufen unbekannt geändert platzhalter zugriffstoken",
)
# What is left of the name of an algorithm, a licence or a type once the parts with a number are gone.
TECHNICAL = _words(
    "aes rsa dsa ecdsa eddsa ecdh hmac sha des ede gcm cbc ctr ccm xts siv ecb oaep pss ietf bcrypt scrypt yescrypt",
    "crypt fernet blowfish twofish scram psk sae pem der jwt jwk jwe hex mit isc bsd gpl lgpl agpl apache unlicense",
    "clause later only or with proprietary commercial varchar nvarchar char nchar character varying text tinytext",
    "mediumtext longtext citext blob clob bytea binary varbinary raw bytes byte str int bigint bool uuid array",
    "buffer object securestring charfield",
)
# A value that begins with one of these says where the secret is, or that there is none.
POINTING = _words(
    "see ask same as like in at on via from by per use uses using no not none without only every after min max",
    "siehe s wie im bei beim über von vom aus laut kein keine keins keines nicht ohne nur alle nach gleich frag",
)
# What forms, policies and manuals say about a secret.
REMARKS = (
    STAND_INS
    | TECHNICAL
    | _words(
        "y n x na nil yes no ok on off never always sometimes maybe mandatory needed necessary recommended allowed",
        "denied forbidden supported unsupported included available unavailable applicable set reset stored saved kept",
        "sent shared provided supplied given specified configured chosen assigned issued pending active inactive valid",
        "revoked locked blocked expires expire expiry expiration rotate rotation weak strong medium low high long",
        "short blank same different unique individual personal private public secret secrets sensitive confidential",
        "protected secure insecure plain plaintext cleartext hash salted temporary initial old new current previous",
        "forgot forgotten lost leaked compromised deprecated ignored unused omitted accepted rejected failed error",
        "auto automatic automatically manual manually managed inherited custom standard various varies other any done",
        "daily weekly monthly quarterly yearly annually hours days weeks months years characters chars digits letters",
        "digit upper lower symbols length minimum maximum least must should cannot please enter type choose",
        "confirm repeat retype change update show hide continue proceed match matches something anything nothing",
        "whatever below above here attached user users username login account authentication",
        "credential credentials key keys token tokens api",
        "field input label form file variable env environment setting settings config configuration policy manager",
        "sso saml ldap oauth oidc mfa otp totp kerberos passkey certificate passwordless email mail sms phone",
        "vault keychain keyring keepass keepassxc bitwarden vaultwarden lastpass dashlane keeper enpass passbolt",
        "ja nein nie niemals immer leer entfällt offen pflicht pflichtfeld nötig notwendig benötigt empfohlen erlaubt",
        "vorhanden gesetzt zurückgesetzt gespeichert hinterlegt abgelegt verschickt gesendet vergeben vergessen",
        "verloren gesperrt aktiv inaktiv aktiviert deaktiviert gültig ungültig schwach stark mittel sicher unsicher",
        "lang kurz gleich identisch anders individuell persönlich privat vertraulich verschlüsselt gehasht bekannt",
        "unverändert zufällig generiert automatisch manuell alt neu neues altes folgt folgendermaßen täglich",
        "wöchentlich monatlich vierteljährlich jährlich stunden tage tagen wochen monate monaten jahre zeichen ziffern",
        "sonderzeichen länge mindestens höchstens maximal muss bitte eingeben wählen bestätigen wiederholen ändern",
        "zurücksetzen anzeigen verbergen benutzer benutzers benutzername anmeldung konto schlüssel feld zeichenkette",
        "datei richtlinie tresor safe passwortmanager aufkleber rückseite brief anfrage telefon",
    )
)
# Hardly a sentence does without these, and a generated passphrase has none.
FUNCTION_WORDS = POINTING | _words(
    "a an the this that these those it its is are was were be been has have had do does can could may will would to",
    "of for and or but if when then than too so into your you our we my me his her their they which what who all",
    "der die das den dem des ein eine einen einem einer ist sind war wird werden wurde hat haben kann darf soll zu",
    "zum zur für mit und oder aber wenn dann auf an ich du sie wir ihr ihre dein mein es noch schon",
    "during before once twice very again until while because also sehr leider immer wieder bis weil auch",
    "de la le les du el los del di il het een van för och",
)

# Elsewhere these are placeholders, but in a column of passwords they are what people really chose.
FAVOURITES = _words("password passwort secret pass changeme")

# A name that begins with one of these is about a secret, and holds none: `forgotPassword`, "requires secret".
ABOUT_A_SECRET = _words(
    "reset forgot forgotten change changed update show hide toggle enter ask prompt require requires required need",
    "needs has is use uses allow allows enable no with without missing invalid wrong bad weak incorrect empty min max",
    "last remember save send check validate verify generate rotate confirm repeat label msg message err",
    "error hint title placeholder supports ohne mit kein hat braucht benötigt letztes",
)
# The headings that stand beside that of a password.
ACCOUNT_HEADINGS = _words(
    "user username login account name id uid email mail host hostname server ip port url uri site website address",
    "service system device app application database db domain environment env role ssid network title note notes",
    "comment comments owner benutzer benutzername nutzer nutzername anmeldename kennung konto zugang rechner adresse",
    "dienst gerät anwendung datenbank umgebung rolle netzwerk seite webseite titel notiz bemerkung kommentar",
)
# A table that begins with one of these compares things, so its column "Password" has statements about passwords.
COMPARING_HEADINGS = _words(
    "rule policy requirement criterion criteria feature property aspect method threat attack language locale regel",
    "richtlinie anforderung kriterium merkmal eigenschaft methode sprache",
)
# Under these headings, the cell beside "Password" describes or translates it.
DESCRIBING_HEADINGS = _words(
    "type datatype description meaning purpose required format rule rules policy validation constraint constraints",
    "status result label translation method algorithm strength source storage count typ datentyp beschreibung",
    "bedeutung zweck pflicht regel ergebnis übersetzung verfahren quelle anzahl english german french spanish italian",
    "dutch englisch deutsch französisch spanisch italienisch en de fr es it nl",
)
