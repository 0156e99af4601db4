from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from controlroom import data_folder, logs
from controlroom.environment import (
    backup_settings,
    broker_tls,
    mail_settings,
    outgoing_settings,
    postgresql_tls,
    public_address,
    shared_settings,
)
from controlroom.environment.sign_in_settings import *  # noqa: F403
from queues.common import limits

env = environ.Env()
env.prefix = "CONTROLROOM_"

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries the templates and static files inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = data_folder.path()

SECRET_KEY = data_folder.secret_key()
KEY_FILE = Path(env.str("KEY_FILE", "") or DATA_DIR / "encryption-keys").expanduser()
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *map(str.strip, env.list("ALLOWED_HOSTS", default=[]))]
CA_FILE = outgoing_settings.ca_file()
PROXY = outgoing_settings.proxy()
BROKER_URL, BROKER_TLS = broker_tls.split(shared_settings.broker_url(env), CA_FILE)

EMAIL_IS_SET: bool
EMAIL_OAUTH_CLIENT: dict[str, str] | None
globals().update(mail_settings.read(env))

PUBLIC_URL = public_address.origin(env.str("PUBLIC_URL", ""))
TLS_CERTIFICATE = env.str("TLS_CERTIFICATE", "")
_is_behind_a_proxy = PUBLIC_URL.startswith("https:") and not TLS_CERTIFICATE
TRUSTED_PROXIES = public_address.networks(
    env.list("TRUSTED_PROXIES", default=["127.0.0.1", "::1"] if _is_behind_a_proxy else [])
)
if PUBLIC_URL:
    ALLOWED_HOSTS.append(public_address.host_name(PUBLIC_URL))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = _is_behind_a_proxy or bool(TLS_CERTIFICATE)
if PUBLIC_URL.startswith("https:"):
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^readyz$"]
    SECURE_HSTS_SECONDS = limits.YEAR_SECONDS
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Browsers' HSTS preload list takes whole domains, and joining it is for the domain's owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

BACKUP_DIR = backup_settings.folder(env)
BACKUP_HOURS = backup_settings.number(env, "BACKUP_HOURS", 24, most=8784)
BACKUP_KEEP = backup_settings.number(env, "BACKUP_KEEP", 7, most=10_000)
BACKUP_WARNING_DAYS = backup_settings.number(env, "BACKUP_WARNING_DAYS", 2, least=0, most=366)

INSTALLED_APPS = [
    "controlroom",
    "queues",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "controlroom.web.request_middleware.RequestMiddleware",
    "queues.api.core.middleware.ApiShortcut",
    "controlroom.web.page_middleware.PageMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "queues.web.middleware.PageHeaders",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "queues.web.middleware.Viewer",
    "queues.web.middleware.SignInRequired",
    "queues.web.accounts.two_step.SetUpFirst",
    "queues.web.middleware.ProblemPages",
]

ROOT_URLCONF = "controlroom.urls"
WSGI_APPLICATION = "controlroom.wsgi.application"

if _url := env.str("DATABASE_URL", ""):
    if not _url.startswith(("postgres://", "postgresql://", "sqlite:///")):
        raise ImproperlyConfigured("CONTROLROOM_DATABASE_URL must start with postgresql:// or sqlite:///")
    _database = env.db_url("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "controlroom.sqlite3"}
if _database["ENGINE"] == "django.db.backends.sqlite3":
    _database["ENGINE"] = "queues.db.sqlite_backend"
    _database["OPTIONS"] = {
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON;"
        " PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY;"
        " PRAGMA wal_autocheckpoint=8000; PRAGMA journal_size_limit=67108864",
    }
else:
    _database["ENGINE"] = "queues.db.postgresql_backend"
    _database["OPTIONS"] = {**shared_settings.POSTGRESQL_OPTIONS, **_database.get("OPTIONS", {})}
    _database["OPTIONS"] |= postgresql_tls.options(_database["OPTIONS"])
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "queues.Account"
LOGIN_URL = "sign-in"
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator",
        "OPTIONS": {"user_attributes": ["name", "email"]},
    },
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator"},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["queues.web.templatetags.design_system", "queues.web.templatetags.queue_tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "queues.web.common.forms.Renderer"

MEDIA_ROOT = DATA_DIR / "files"
STORAGES = {
    "default": shared_settings.file_storage(env),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
# Several machines need a shared file storage, so without one there is only this machine to read a new key file.
_is_one_machine = "sqlite" in _database["ENGINE"] or "OPTIONS" not in STORAGES["default"]
MAKES_KEY_FILE = _is_one_machine and not env.str("KEY_FILE", "")
FILE_UPLOAD_PERMISSIONS = 0o600

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
# Served from where the packages put them, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ja", "日本語"), ("pt-br", "Português (Brasil)")]
FORMAT_MODULE_PATH = "queues.formats"
LANGUAGE_COOKIE_AGE = limits.YEAR_SECONDS
LANGUAGE_COOKIE_SAMESITE = "Lax"
TIME_ZONE = "UTC"

LOG_FILE = env.str("LOG_FILE", "")
_log = logs.file_handler(LOG_FILE, env.str("LOG_MEGABYTES", "10")) if LOG_FILE else {"class": "logging.StreamHandler"}
LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {
            "class": "logging.Formatter" if env.bool("LOG_DETAILS", False) else "controlroom.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "filters": {"outages": {"()": "controlroom.outages.OncePerMinute"}},
    "handlers": {"log": {**_log, "formatter": "line", "filters": ["outages"]}},
    "root": {"handlers": ["log"], "level": "WARNING"},
    # A refused request is the caller's fault, and logging it would let anyone fill the disk.
    "loggers": {
        "django": {"level": "ERROR"},
        "django.security": {"level": "CRITICAL"},
        # Its warnings quote the path and query of the request that it was making.
        "urllib3": {"level": "ERROR"},
    },
}

DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES
DATA_UPLOAD_MAX_NUMBER_FIELDS = limits.FORM_FIELDS

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema", "UNAUTHENTICATED_USER": None}
SPECTACULAR_SETTINGS = {
    "TITLE": "Control Room API",
    "DESCRIPTION": "Work queues for bots. Errors are RFC 9457 problems. Tolerate new fields, states and reasons.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    # What bots call comes first on the reference page. The other sections follow by path.
    "TAGS": [{"name": "work"}, {"name": "items"}, {"name": "queues"}],
    "PREPROCESSING_HOOKS": ["queues.api.core.schema_hooks.describe_operations"],
    "POSTPROCESSING_HOOKS": ["queues.api.core.schema_hooks.add_shapes"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}
