"""Case generators and trace checks that several assignments use."""
