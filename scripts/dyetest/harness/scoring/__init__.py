"""From trials to outcomes, findings and gates. Nothing here touches a database."""
