from . import base_partner_merge_automatic_wizard
from . import odoogate_exposure_toml
from . import odoogate_exposure_verdict
from . import odoogate_provider_wizard
