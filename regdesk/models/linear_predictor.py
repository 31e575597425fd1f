"""The interface that means, slopes and contrasts need."""

from regdesk.models.interfaces import HasTerms
from regdesk.models.model import Model


class HasLinearPredictor(Model):
    """Its coefficients multiply the columns of its design, so rows can be averaged and terms left out."""


HasLinearPredictor.register(HasTerms)
