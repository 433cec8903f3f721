"""Finding secrets and hiding them from models, journals and exports."""
