"""What several families of transformations share. No action is declared here."""
