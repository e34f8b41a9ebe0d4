from . import test_asking
from . import test_audit
from . import test_backend
from . import test_exposure
from . import test_provider
