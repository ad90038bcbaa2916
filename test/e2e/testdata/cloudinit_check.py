"""Renders the user data on standard input as cloud-init does on an Azure VM, checks it against cloud-init's schema, and
prints the result. The argument is the VM's host name.

It calls the library because the commands of newer releases look for a data source, and so for a metadata service.
"""

import sys

import yaml
from cloudinit.config.schema import get_schema, validate_cloudconfig_schema
from cloudinit.handlers.jinja_template import render_jinja_payload

# The Azure data source spells the key with a hyphen. cloud-init adds the alias that templates use.
instance = {"ds": {"meta_data": {"local-hostname": sys.argv[1]}}}
rendered = render_jinja_payload(sys.stdin.read(), "user data", instance)
if not rendered or "CI_MISSING_JINJA_VAR" in rendered:
    sys.exit("the template is broken, or uses a variable that the VM lacks")
if not rendered.startswith("#cloud-config\n"):
    sys.exit("the data does not begin with #cloud-config")
validate_cloudconfig_schema(yaml.safe_load(rendered), get_schema(), strict=True)
print(rendered)
