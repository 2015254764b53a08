resource "aws_route53_record" "shop" {
  for_each = toset(["shop.example.com"])
  zone_id  = "Z0000000000000"
  name     = each.key
  type     = "CNAME"
  ttl      = 300
  records  = ["edge.example.com"]
}
