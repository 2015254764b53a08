variable "extra_domains" {
  type    = string
  default = ""
}

resource "aws_route53_record" "shop" {
  for_each = toset(concat(["shop.example.com"], compact(split(",", var.extra_domains))))
  zone_id  = "Z0000000000000"
  name     = each.key
  type     = "CNAME"
  ttl      = 300
  records  = ["edge.example.com"]
}
