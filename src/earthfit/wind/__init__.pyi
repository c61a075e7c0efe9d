from . import simulate as simulate
from .assessment.job import resource as resource
from .assessment.result import Resource as Resource
from .changes.pool import pool as pool
from .changes.project import project as project
from .inspection import inspect as inspect
from .projection.result import Projection as Projection
